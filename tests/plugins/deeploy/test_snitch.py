import re


def test_kernels_are_probed_inside_the_filter_of_compute_cores(deeploy, tmp_path):
    deeploy.generate(tmp_path, {"target": "snitch", "scopes": "all"}, model="add", platform="snitch", l1=600)
    source = (tmp_path / "Network.c").read_text().partition("HWPROF_IMPLEMENTATION */")[2]
    begins = re.findall(r"(snrt_is_compute_core\(\)\) \{\s*)?hwprof_core_mark\(\d*[02468]\)", source)
    assert begins
    assert all(begins)
