from pathlib import Path

import pytest

from joulegate.config.options import Options
from joulegate.config.project import Project, parse_settings
from joulegate.errors import RigFault, UsageError
from joulegate.gateway import programs
from joulegate.gateway.cells import cases, gateway_cell
from joulegate.gateway.rig import declared_metrics
from joulegate.suite.bench import Bench
from joulegate.suite.session import Session

URL = "https://127.0.0.1:8443"


def project(table="", rig="g", root=Path("/nowhere")):
    text = f'[rigs.v]\nkind = "virtual"\n[rigs.g]\nkind = "gateway"\n{table}'
    return Project(root, parse_settings(text, root / "joulegate.toml"), Options(rig=rig))


def cell_ids(table):
    return [gateway_cell(case).id for case in cases(project(table))]


def test_the_default_cells_are_the_papers_six():
    assert cell_ids("") == [
        f"gateway[{server}-{key}-512b-16clients]"
        for server in ("nginx", "apache")
        for key in ("rsa2048", "secp256r1", "plain")
    ]


def test_names_are_taken_as_people_write_them_and_only_once():
    table = 'servers = ["Apache2", "apache"]\nkeys = ["P-256", "prime256v1"]\ngzip = true'
    assert cell_ids(table) == [
        "gateway[apache-secp256r1-512b-16clients]",
        "gateway[apache-secp256r1-512b-16clients-gzip]",
    ]


def test_a_named_server_has_sizes_only_if_its_url_takes_one():
    assert cell_ids(f'urls.rsa2048 = "{URL}"') == ["gateway[named-rsa2048-16clients]"]
    sized = f'urls.rsa2048 = "{URL}/{{bytes}}.json"\nbytes = [64]'
    assert cell_ids(sized) == ["gateway[named-rsa2048-64b-16clients]"]


def test_a_gateway_runs_only_gateway_tests():
    rig = project().rig
    assert rig.runs("test_gateway[nginx-plain-512b-16clients]")
    assert not rig.runs("test_https_request[secp256r1-240mhz]")


@pytest.mark.parametrize(
    ("table", "metrics"),
    [
        ("", ["throughput_rps"]),
        ("meter = {}", ["throughput_rps", "energy_mj"]),
        ("client_meter = {}", ["throughput_rps", "client_energy_mj"]),
    ],
)
def test_energy_is_declared_only_with_its_meter(table, metrics):
    assert declared_metrics(project(table).rig) == metrics


@pytest.mark.parametrize(
    ("table", "message"),
    [
        ('servers = ["ngnix"]', r"toml:5: unknown server ngnix; did you mean nginx\?"),
        ("client = [2]", r"toml:5: unknown setting client; did you mean clients\?"),
        ("clients = [0]", "toml:5: clients"),
        ("clients = [513]", "512"),
        ("bytes = [2_000_000]", "1048576"),
        ("round_s = 3600", "60"),
        ('urls.rsa2048 = "gateway.example"', "give a URL"),
        ('urls.rsa2048 = "https://gateway..example"', "give a URL"),
        ('urls.rsa2048 = "https://me:secret@gateway.example/"', "no password"),
        (f'urls.rsa2048 = "{URL}/a b"', "or space"),
        (f'urls.rsa2048 = "{URL}/a\\r\\nX: y"', "give a URL"),
        (f'urls.plain = "{URL}"', "must begin with http://"),
        (f'urls.rsa2048 = "{URL}"\nservers = ["nginx"]', "remove servers"),
        (f'urls.rsa2048 = "{URL}"\nbytes = [64]', "in every URL"),
        (f'urls.rsa2048 = "{URL}"\nurls.secp256r1 = "{URL}/{{bytes}}"', "in every URL"),
    ],
)
def test_a_bad_setting_is_named(table, message):
    with pytest.raises(UsageError, match=message):
        project(table)


@pytest.mark.parametrize(
    ("rig", "arguments", "message"),
    [
        ("v", {"size": 512}, "rig v is not a gateway"),
        ("g", {}, "a size must be"),
        ("g", {"size": 512, "clients": 0}, "clients must be"),
        ("g", {"size": 512, "encoding": "br"}, "the only encoding"),
    ],
)
def test_a_bad_cell_is_refused_before_the_rig_opens(rig, arguments, message):
    with Session(project(rig=rig)) as session, pytest.raises(UsageError, match=message):
        Bench(session).gateway("nginx", "plain", **arguments)


@pytest.mark.parametrize(
    ("table", "message"),
    [
        ('servers = ["nginx"]', "nginx is not installed.* package nginx$"),
        ('servers = ["apache"]', "apache2 is not installed.* package apache2$"),
        (f'urls.rsa2048 = "{URL}"', "ab is not installed.* package apache2-utils$"),
    ],
)
def test_a_missing_program_is_named_with_its_package(table, message, tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", str(tmp_path))
    monkeypatch.setattr(programs, "SERVER_FOLDER", str(tmp_path))
    with Session(project(table)) as session, pytest.raises(RigFault, match=message):
        _ = session.rig
