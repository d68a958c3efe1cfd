"""Copies of rules, schedules and players, so that no run inherits the state of another."""

import copy
import io
import pickle

import cloudpickle

from aco.core.problem import Problem


def copy_with_closure[T](value: T) -> T:
    """Return a deep copy that includes a function's closure and the notebook globals it uses."""
    shared_objects: list[object] = []
    buffer = io.BytesIO()

    class Pickler(cloudpickle.Pickler):
        def persistent_id(self, member: object) -> int | None:
            # Unpickling a notebook's class would permanently bind its methods to the copies.
            if not isinstance(member, type | Problem):
                return None
            shared_objects.append(member)
            return len(shared_objects) - 1

    class Unpickler(pickle.Unpickler):
        def persistent_load(self, index: int) -> object:
            return shared_objects[index]

    try:
        Pickler(buffer).dump(value)
    except (pickle.PicklingError, TypeError):  # it references a lock or an open file, for example
        try:
            return copy.deepcopy(value)
        except TypeError:
            return value
    return Unpickler(io.BytesIO(buffer.getvalue())).load()
