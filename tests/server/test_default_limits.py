"""The depth and integer range in the answers of the server."""


def test_a_default_is_raised_and_an_equal_explicit_setting_is_final(editor):
    file = editor.open("fun large x = x > 100\n")
    raised = file.execute_command("luck.distribution", query="large")
    assert (raised["intRange"], raised["raised"], raised["fail"]) == ([-336, 336], ["intRange"], "0")
    final = file.execute_command("luck.distribution", query="large", intRange=[-42, 42])
    assert (final["intRange"], final["raised"], final["fail"]) == ([-42, 42], [], "1")
