from fxbss.sim.random_designs import random_design


def test_a_design_depends_only_on_its_seed_and_index():
    assert random_design(4, 7) == random_design(4, 7)
    assert len({random_design(*pair).replace(name="a") for pair in [(4, 7), (4, 8), (5, 7)]}) == 3


def test_the_draws_spread_over_the_legal_space():
    designs = [random_design(0, index) for index in range(60)]
    specs = [design.spec for design in designs]
    assert len({design.rule for design in designs}) == 6
    assert len({spec.score for spec in specs}) == 4
    for key in ("conditioning", "control", "dsp_blocks", "direct_filters"):
        assert len({getattr(design, key) for design in designs}) == 2
    assert {8, 24} <= {spec.input_bits for spec in specs}
    assert min(spec.update_delay for spec in specs) == 0
    assert min(form.bits for spec in specs for form in spec.formats.values()) == 2
    assert len({spec.formats["output"].rounding for spec in specs}) == 3
    assert any(spec.taps > 1 for spec in specs)
    assert any(spec.initial_weights for spec in specs)
