"""The two rules for imports."""

from graphlib import TopologicalSorter

import grimp
import pytest

WITHOUT_TORCH = ["core", "text", "storage", "formats", "corpora", "metrics", "uses", "inference"]


@pytest.fixture(scope="module")
def graph():
    """Without the imports that point up: `Document`'s conveniences, and `load`'s call for torch."""
    options = {"include_external_packages": True, "exclude_type_checking_imports": True}
    graph = grimp.build_graph("hf_disrpt", cache_dir=None, **options)
    ups = [("core.document", up) for up in ("core.trees", "uses.**")]
    for importer, imported in [*ups, ("inference.loading", "pipelines")]:
        pattern = f"hf_disrpt.{importer} -> hf_disrpt.{imported}"
        for found in graph.find_matching_direct_imports(import_expression=pattern):
            graph.remove_import(**found)
    return graph


def test_no_modules_import_each_other(graph):
    imports = {name: graph.find_modules_directly_imported_by(name) for name in graph.modules}
    assert len(list(TopologicalSorter(imports).static_order())) == len(imports)


@pytest.mark.parametrize("package", WITHOUT_TORCH)
@pytest.mark.parametrize("library", ["torch", "transformers"])
def test_the_upper_packages_need_no_torch(graph, package, library):
    assert not graph.find_shortest_chains(f"hf_disrpt.{package}", library)
