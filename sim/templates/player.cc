// Plays a script on a compiled bench, as cocotb_bench.py does on the others, and judges nothing.
// Usage: player SCRIPT INPUTS BEATS MARKS
#include <cinttypes>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <ctime>
#include <string>
#include <vector>

#include "device.h"

namespace {

FILE *script, *inputs, *beats, *marks;

[[noreturn]] void fail(const char *what) {
    perror(what);
    exit(1);
}

FILE *opened(const char *path, const char *mode) {
    FILE *file = fopen(path, mode);
    if (!file) fail(path);
    return file;
}

uint64_t next_number() {
    uint64_t number;
    if (fread(&number, sizeof number, 1, script) != 1) fail("the script ended early");
    return number;
}

// A core without the control bus has no such ports, and its script has no accesses.
struct Port {
    uint32_t *words = nullptr;
    size_t count = 0;

    Port(const char *name) {
        for (const Signal *port = device_ports(); port->words; port++)
            if (!strcmp(port->name, name)) words = port->words, count = (port->bits + 31) / 32;
    }
    operator uint64_t() const { return words[0] | (count > 1 ? uint64_t(words[1]) << 32 : 0); }
    bool high() const { return words[0]; }
    void operator=(uint64_t value) {
        words[0] = uint32_t(value);
        if (count > 1) words[1] = value >> 32;
    }
};

// Cycles of going and of pausing, in turn.
struct Pace {
    std::vector<uint64_t> pattern;
    size_t index = 0;
    uint64_t spent = 0;

    void load() {
        pattern.resize(next_number());
        for (uint64_t &cycles : pattern) cycles = next_number();
        index = spent = 0;
    }
    bool goes() {
        if (pattern.empty()) return true;
        if (spent++ == pattern[index]) index = (index + 1) % pattern.size(), spent = 1;
        return index % 2 == 0;
    }
};

struct Stopped {};

struct Player {
    Port aresetn{"aresetn"}, wary{"wary"}, stop_at{"stop_at"}, variant{"variant"};
    Port source{"source_tdata"}, source_valid{"source_tvalid"}, source_ready{"source_tready"};
    Port sink{"sink_tdata"}, sink_valid{"sink_tvalid"}, sink_ready{"sink_tready"};
    Port cycle{"cycle"}, taken_at{"taken_at"}, taken{"taken"}, given{"given"};
    Port broken{"broken"}, stopped{"stopped"};
    Port awaddr{"s_axil_awaddr"}, awvalid{"s_axil_awvalid"}, awready{"s_axil_awready"};
    Port wdata{"s_axil_wdata"}, wstrb{"s_axil_wstrb"};
    Port wvalid{"s_axil_wvalid"}, wready{"s_axil_wready"};
    Port bresp{"s_axil_bresp"}, bvalid{"s_axil_bvalid"}, bready{"s_axil_bready"};
    Port araddr{"s_axil_araddr"}, arvalid{"s_axil_arvalid"}, arready{"s_axil_arready"};
    Port rdata{"s_axil_rdata"}, rresp{"s_axil_rresp"};
    Port rvalid{"s_axil_rvalid"}, rready{"s_axil_rready"};
    const Signal *probes = device_probes();
    uint64_t waves_from, settle_cycles, unsent = 0, beat_count = 0;
    Pace gaps, stalls;
    std::string answers;

    // One cycle. `at_edge` sees the outputs as the clock's edge does.
    template <class Look> void tick(Look at_edge) {
        if (gaps.goes() && unsent && !source_valid.high()) {
            if (fread(source.words, 4, source.count, inputs) != source.count) fail("inputs");
            source_valid = 1;
            unsent--;
        }
        sink_ready = stalls.goes();
        if (cycle >= waves_from) device_record(cycle);
        device_evaluate();
        if (stopped.high()) throw Stopped();
        bool took = source_ready.high();
        if (sink_valid.high() && sink_ready.high()) {
            if (fwrite(sink.words, 4, sink.count, beats) != sink.count) fail("beats");
            beat_count++;
        }
        at_edge();
        device_commit();
        if (took) source_valid = 0;
    }

    void tick() { tick([] {}); }

    void wait(uint64_t cycles) {
        while (cycles--) tick();
    }

    void access(uint64_t earlier) {
        uint64_t address = next_number(), data = next_number(), strobes = next_number();
        uint64_t after = next_number(), address_delay = next_number();
        uint64_t data_delay = next_number(), answer_delay = next_number();
        while (taken < earlier + after) tick();
        Port &where = strobes ? awaddr : araddr, &response = strobes ? bresp : rresp;
        Port &asks = strobes ? awvalid : arvalid, &heard = strobes ? awready : arready;
        Port &answer = strobes ? bvalid : rvalid, &listens = strobes ? bready : rready;
        uint64_t given_before = given, word = 0, status = 0;
        bool asked = false, sent = !strobes, done = false;
        for (uint64_t age = 0; !done; age++) {
            asks = !asked && age >= address_delay;
            wvalid = !sent && age >= data_delay;
            listens = age >= answer_delay;
            // What is not valid is spoilt, so that a core which uses it shows.
            where = asks.high() ? address : address ^ 4;
            wdata = wvalid.high() ? data : ~data;
            wstrb = wvalid.high() ? strobes : strobes ^ 15;
            tick([&] {
                asked |= asks.high() && heard.high();
                sent |= wvalid.high() && wready.high();
                done = answer.high() && listens.high();
                word = strobes ? 0 : uint64_t(rdata);
                status = response;
            });
        }
        asks = 0, wvalid = 0, listens = 0;
        const char *before = answers.empty() ? "[" : ",[";
        for (uint64_t number : {word, status, given_before, uint64_t(taken), uint64_t(cycle)})
            answers += before + std::to_string(number), before = ",";
        answers += "]";
    }

    void phase() {
        aresetn = 0;
        wait(next_number());
        aresetn = 1;
        wary = next_number();
        gaps.load();
        stalls.load();
        uint64_t earlier = taken, samples = unsent = next_number();
        for (uint64_t accesses = next_number(); accesses; accesses--) access(earlier);
        while (taken < earlier + samples) tick();
        bool drains = next_number();
        uint64_t cut = next_number();
        while (drains && given < earlier + samples) tick();
        wait(drains ? settle_cycles + 1 : cut);
        mark(drains);
    }

    void mark(bool probed) {
        fprintf(marks, "{\"beats\":%" PRIu64 ",\"cycle\":%" PRIu64 ",\"taken_at\":%" PRIu64,
                beat_count, uint64_t(cycle), uint64_t(taken_at));
        fprintf(marks, ",\"answers\":[%s],\"probes\":[", answers.c_str());
        for (const Signal *probe = probes; probed && probe->words; probe++) {
            uint64_t word = probe->words[0];
            if (probe->bits > 32) word |= uint64_t(probe->words[1]) << 32;
            int spare = probe->is_signed ? 64 - probe->bits : 0;
            fprintf(marks, "%s%" PRId64, probe == probes ? "" : ",", int64_t(word << spare) >> spare);
        }
        fputs("]}\n", marks);
        answers.clear();
        beat_count = 0;
    }

    void play() {
        stop_at = next_number();
        variant = next_number();
        waves_from = next_number();
        settle_cycles = next_number();
        clock_t start = clock();
        try {
            for (uint64_t phases = next_number(); phases; phases--) phase();
        } catch (Stopped) {
            mark(false);
        }
        fprintf(marks, "{\"broken\":%" PRIu64 ",\"seconds\":%.6f}\n", uint64_t(broken),
                double(clock() - start + 1) / CLOCKS_PER_SEC);
    }
};

}  // namespace

int main(int, char **paths) {
    script = opened(paths[1], "rb"), inputs = opened(paths[2], "rb");
    beats = opened(paths[3], "wb"), marks = opened(paths[4], "w");
    Player().play();
    if (fclose(beats) || fclose(marks)) fail("the trace");
}
