import shutil

from tests.isolation import MODEL_CLIS, without_model_clis


def test_no_real_model_cli_can_be_found():
    assert [name for name in MODEL_CLIS if shutil.which(name)] == []


def test_programs_beside_a_model_cli_stay_on_the_path(tmp_path):
    folder = tmp_path / "bin"
    folder.mkdir()
    for name in ("claude", "git"):
        (folder / name).touch(mode=0o755)
    path = without_model_clis(folder, tmp_path)
    assert shutil.which("git", path=path)
    assert not shutil.which("claude", path=path)
