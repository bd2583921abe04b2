import pytest

RANK_VARIABLES = "OMPI_COMM_WORLD_RANK MV2_COMM_WORLD_RANK PMIX_RANK PMI_RANK SLURM_PROCID".split()


@pytest.fixture
def rank_variables(monkeypatch):
    """The variables that give a rank. None of them is left set."""
    for name in RANK_VARIABLES:
        monkeypatch.delenv(name, raising=False)
    return RANK_VARIABLES
