from graphlib import TopologicalSorter

import grimp


def test_no_module_imports_itself_by_way_of_others_even_for_its_types():
    graph = grimp.build_graph("qae_studio", cache_dir=None)
    imports = {module: graph.find_modules_directly_imported_by(module) for module in graph.modules}
    order = list(TopologicalSorter(imports).static_order())  # raises CycleError, with the circle
    assert order.index("qae_studio.gui.menus") < order.index("qae_studio.gui.main_window")
