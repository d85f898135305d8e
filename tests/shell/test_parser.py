import pytest

from onward.shell import effects
from onward.shell.parser import Command, commands_in


def outline(line):
    return " ".join(
        " ".join([*each.words, *map("".join, each.redirections), each.then])
        for each in commands_in(line)
    )


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        ("a && b 2>&1 | tail", "a && b 2>&1 | tail ;"),
        ("a || b >out x & c\r\nd |& e # f", "a || b x >out & c ; d | e ;"),
        (">out a", "a >out ;"),
        ("(a; b 2>&1) >out | c", "a >out ; b >out 2>&1 | c ;"),
        ("cat <<'EOF' >f && b | c\nrm x\nEOF\nls", "cat <<EOF >f && b | c ; ls ;"),
        ("cat >f <<-E | tee g\n\t$(rm x)\n\tE", "cat >f <<-E | tee g ;"),
        ("python - <<E 2>&1\nx\nE", "python - <<E 2>&1 ;"),
        ("bash -o pipefail -lc 'a | b' >out && c", "a >out | b >out && c ;"),
        ("bash run.sh -c x", "bash run.sh -c x ;"),
        ("if [ -f x ]; then a; else b; fi || c", "[ -f x ] ; a ; b || c ;"),
        ("for i in 1 2; do a $i; done; f() { never; }", "a $i ;"),
        ("a <<< 'x y'", "a <<<x y ;"),
        ('a b "never closed', "a b ;"),
        ("", ""),
    ],
)
def test_commands_come_in_order_with_what_joins_them(line, expected):
    assert outline(line) == expected


def test_words_lose_their_quotes_and_assignments_are_kept_apart():
    line = r"""A=1 B="x y" run 'a;b' "c \"d\" $E"f g\ h C=2 "$(i | j)" é"""
    words = ("run", "a;b", 'c "d" $Ef', "g h", "C=2", "$(i | j)", "é")
    assert commands_in(line) == (Command(words, ("A=1", "B=x y"), text=line),)


def test_groups_and_negation_are_told():
    found = commands_in("! a; (b; { c; }) && (d)")
    assert [each.groups for each in found] == [(), (1,), (1, 2), (3,)]
    assert [each.is_negated for each in found] == [True, False, False, False]


def test_long_and_deep_lines_are_survived():
    assert len(commands_in("a && " * 1_500 + "b")) == 1_501
    assert commands_in("a; " + "( " * 2_000 + "b" + " )" * 2_000)[0].words == ("a",)


def test_what_is_only_quoted_is_not_run():
    assert effects.files_read("echo 'x; cat a.py; y'; tail -n +5 b.py | cat") == ["b.py"]
    assert effects.files_written("cat > a.sh <<E\ncat > b.py\nE\nsed -i 's/;/,/' c") == [
        "a.sh",
        "c",
    ]
    assert not effects.runs_onward("git commit -m 'x; onward search y'")
    assert effects.runs_only_onward(r'cd app && C:\bin\onward.exe remember "a; b" | head')
    assert effects.runs_only_onward('found="$(onward search x)"; echo "$found"')
    assert not effects.runs_only_onward("onward remember - <<E\nx\nE\npytest")
