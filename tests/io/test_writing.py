import openpyxl
import pandas as pd
import pytest

from aco.io import save_table, write_atomically


def test_interrupted_save_preserves_existing_file(tmp_path):
    path = tmp_path / "old.txt"
    path.write_bytes(b"old")
    with pytest.raises(KeyboardInterrupt), write_atomically(path) as temporary_path:
        temporary_path.write_bytes(b"ha")
        raise KeyboardInterrupt
    assert [file.read_bytes() for file in tmp_path.iterdir()] == [b"old"]


def test_table_export_escapes_formulas(tmp_path):
    table = pd.DataFrame({"=head": ["=1+1", "@x", "東京"], "number": [-1.5, 2, 3]})
    save_table(table, tmp_path / "t.csv")
    save_table(table, tmp_path / "t.xlsx")
    text = (tmp_path / "t.csv").read_text("utf-8-sig")
    assert text.split() == ["'=head,number", "'=1+1,-1.5", "'@x,2.0", "東京,3.0"]
    column = openpyxl.load_workbook(tmp_path / "t.xlsx").active["A"]
    assert [(cell.value, cell.data_type) for cell in column[:2]] == [("=head", "s"), ("=1+1", "s")]
