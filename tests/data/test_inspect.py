import pytest

from gridrun.cli.inspect import main
from gridrun.core.errors import InputError

COUNTS = "gene,s1,s2,s3,s4\nA,1,2,3,1\nB,50,,70,50\n"
SHEET = "id,arm,sex\ns1,x,f\ns2,y,f\ns3,z,m\ns4,x,m\n"


def test_it_shows_what_was_understood(write, capsys):
    options = [f"samples={write(SHEET, 'sheet.csv')}", "dataset.label=arm", "classes=[x,y]"]
    assert main([str(write(COUNTS)), *options]) == 0
    output = capsys.readouterr().out
    for fact in ("3 samples × 2 genes", "genes in rows", "x 2, y 1", "16.67%", "counts", "s1 = s4"):
        assert fact in output


def test_an_open_label_is_asked_for_beside_the_rest(write, capsys):
    assert main([str(write(COUNTS)), f"samples={write(SHEET, 'sheet.csv')}"]) == 0
    output = capsys.readouterr().out
    assert "4 samples × 2 genes" in output
    assert "Set dataset.label to one of 'arm'" in output


def test_a_name_of_the_catalogue(capsys):
    main(["khan"])
    assert "83 samples × 2308 genes" in capsys.readouterr().out


@pytest.mark.parametrize(
    ("argv", "message"),
    [([], "Name a file"), (["a.csv", "lable=x"], "mean 'label'"), (["a", "b"], "one path")],
)
def test_faults(argv, message):
    with pytest.raises(InputError, match=message):
        main(argv)
