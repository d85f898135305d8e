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
    """Onward's data as it is seen from one folder.

    Use an instance from one thread only, and close it or open it with `with`. A failure that a user
    can mend raises `OnwardError`, which has a `code` and a `message`.
    """

    @property
    def docs(self) -> "Docs":
        """The methods for the project's docs, such as `onward.docs.save`."""
        from onward.docs.operations import Docs

        return Docs(self._caller)
