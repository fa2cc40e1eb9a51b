"""How the demand on a recursive callee grows when its caller needs more of a value."""

from luck_ls.graph.exposure import Exposure
from luck_ls.graph.nodes import CallSignature, Demand
from luck_ls.graph.opaque_values import BY_FIELD, EXPOSED, Observation, ObservationRequired
from luck_ls.ir.values import Constructor

_MAX_OBSERVATIONS = 6
_MAX_OBSERVED_DEPTH = 2
_MAX_ADDRESS = 4


def compute_extended_demand(callee: CallSignature, required: ObservationRequired) -> Demand:
    """Past the limits on its observations, a value is exposed instead."""
    demand, address, requirement = callee.demand, required.slot.origin[2], required.requirement
    if type(address[0]) is Constructor:
        # An extra slot, whose address is its field.
        others = [entry for entry in demand if not isinstance(entry[1], Exposure)]
        return ((), callee.exposure.extend(address, requirement)), *others
    if isinstance(requirement, Observation):
        is_full = sum(demanded_address == address for demanded_address, _ in demand) >= _MAX_OBSERVATIONS
        requirement = EXPOSED if is_full or len(requirement.path) > _MAX_OBSERVED_DEPTH else requirement
    elif requirement == BY_FIELD and len(address) >= _MAX_ADDRESS:
        requirement = EXPOSED
    if requirement == EXPOSED:
        demand = tuple([entry for entry in demand if entry[0] != address])
    return demand if (address, requirement) in demand else (*demand, (address, requirement))
