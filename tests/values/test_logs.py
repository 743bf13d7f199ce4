import io

from nbparallel._values.logs import destination


def test_a_stream_leads_to_a_file_only_if_its_name_is_one(tmp_path):
    class Described(io.TextIOWrapper):
        name = "<a buffer in memory>"

    assert destination(Described(io.BytesIO())) == ""
    with open(tmp_path / "log.txt", "w") as stream:
        assert destination(stream) == str(tmp_path / "log.txt")
