"""Checks that a rule set means the same however it is run, up to some bounds."""

from fyke.analysis.verify.findings import OnProgress
from fyke.analysis.verify.inputs.palette import Palette
from fyke.analysis.verify.nets.equivalence import check_nets
from fyke.analysis.verify.report import Verification
from fyke.analysis.verify.runs import check_runs
from fyke.model.bounds import Bounds
from fyke.network.nodes import Network

__all__ = ["Verification", "verify"]


def verify(
    network: Network, bounds: Bounds, on_progress: OnProgress = lambda *_: None
) -> Verification:
    """The nets first, then the real runtimes. It stops at the first difference."""
    nets, difference = check_nets(network, Palette(network.program), bounds, on_progress)
    runs = None
    if not difference:
        runs, difference = check_runs(network, bounds, on_progress)
    return Verification(bounds, tuple(nets), runs, difference, network)
