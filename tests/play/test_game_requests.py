import pytest


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ("--daily --down 2", "--down: got '2', expected 3"),
        ("--daily --mode war", "--mode: got 'war', expected duel"),
        ("--puzzle --seed 7", "--seed: got '7', expected no --seed"),
    ],
)
def test_option_conflicting_with_preset_game_reports_actual_and_expected_values(
    run_cli, options, expected
):
    assert expected in run_cli("text", *options.split())[2]
