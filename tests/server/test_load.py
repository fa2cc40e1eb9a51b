from tests.server.replay import replay


def test_random_edits_requests_and_cancellations(start_editor, capfd):
    outcome = replay(start_editor(), edits=400, seed=1)
    assert outcome.answers.keys() == {"answered", "refused", "cancelled"}
    assert outcome.diagnostics == outcome.fresh_diagnostics != []
    assert "Traceback" not in capfd.readouterr().err
