// The compiled bench, as the player sees it. The player is compiled once for all designs.
#include <cstddef>
#include <cstdint>

// A port or a probe: `bits` bits in 32-bit words, the lowest first.
struct Signal {
    const char *name;
    uint32_t *words;
    size_t bits;
    bool is_signed;
};

// Both lists end with an entry that has no words.
const Signal *device_ports();
const Signal *device_probes();
// After `device_evaluate` the outputs are those that the clock's edge meets.
void device_evaluate();
void device_commit();
void device_record(uint64_t cycle);
