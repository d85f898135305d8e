"""The files that a session worked on, in words."""

from functools import partial

from onward.brief import priorities
from onward.brief.layout import code, listing
from onward.brief.task_text import TaskText


class WorkText(TaskText):
    def offer(self) -> None:
        self._files()

    def _files(self) -> None:
        layout, record, handoff = self._layout, self._record, self._handoff
        section = layout.section("### Files")
        if edited := self._edited():
            lead = "Edited, latest first" if len(edited) > 1 else "Edited"
            layout.offer(section, priorities.FILES_EDITED.sized(partial(listing, lead, edited)))
        if deleted := handoff.files_deleted[::-1]:
            wording = partial(listing, "Deleted or renamed", deleted)
            layout.offer(section, priorities.FILES_DELETED.sized(wording))
        recently = [path for number, path in record.files("read") if number > self._task.start]
        changed = {*edited, *deleted}
        if read := [path for path in dict.fromkeys(reversed(recently)) if path not in changed]:
            wording = partial(listing, "Read for this task", read)
            layout.offer(section, priorities.FILES_READ.sized(wording))
        if record.status and handoff.uncommitted is not None:
            branch = record.status.branch
            lead = f"Uncommitted {'here ' * bool(handoff.machine)}now" + (
                f" (on {code(branch)})" if branch and handoff.branch not in (None, branch) else ""
            )
            changes = sorted(
                handoff.uncommitted, key=lambda line: line.partition(" ")[2] not in edited
            )
            layout.offer(section, priorities.UNCOMMITTED.sized(partial(listing, lead, changes)))
