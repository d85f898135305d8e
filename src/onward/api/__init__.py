"""The Python interface. Results' attributes are the JSON fields of the matching command."""

from typing import TYPE_CHECKING

from onward.api.data import DataMethods
from onward.api.homes import HomeMethods
from onward.api.hub import HubMethods
from onward.api.lines import LineMethods
from onward.api.memory import MemoryMethods
from onward.api.privacy import PrivacyMethods
from onward.api.projects import ProjectMethods
from onward.api.search import SearchMethods
from onward.api.setup import SetupMethods
from onward.api.sync import SyncMethods
from onward.api.usage import UsageMethods
from onward.api.work import WorkMethods

if TYPE_CHECKING:
    from onward.docs.operations import Docs


class Onward(
    SearchMethods,
    LineMethods,
    MemoryMethods,
    DataMethods,
    ProjectMethods,
    HomeMethods,
    PrivacyMethods,
    SyncMethods,
    HubMethods,
    SetupMethods,
    UsageMethods,
    WorkMethods,
):
    """One home, seen from one folder. Use it from one thread, and close it or use `with`.

    Reads first catch up on changed logs for at most about `catch_up_seconds`, and leave what they
    have to say about that in `warnings`. Without `discover`, only logs given to `ingest` are read.
    Failures that a user can mend raise `OnwardError`.
    """

    @property
    def docs(self) -> "Docs":
        """The project's docs."""
        from onward.docs.operations import Docs

        return Docs(self._caller)
