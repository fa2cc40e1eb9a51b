from luck_ls.ide.markdown import render_markdown


def test_interpolations_are_escaped_and_literal_parts_are_not():
    name = "[a_b](command:x)"
    assert render_markdown(t"**{name}**") == r"**\[a\_b\](command:x)**"


def test_code_delimiters_are_longer_than_any_backtick_run_in_the_text():
    text = "a ``` b"
    assert render_markdown(t"{text:code}") == "```` a ``` b ````"
    assert render_markdown(t"{text:block}") == "````text\na ``` b\n````"
