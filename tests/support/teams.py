"""A hub, and members who each have a role, a home and a clone of one project."""

from support.machines import Machine
from support.repos import make_repo

PROJECT = "example.com/team/app"


class Member(Machine):
    def __init__(self, team, role):
        super().__init__(team.folder / role, team.upstream)
        team.server.add_role(role)
        self.team, self.role, self.url = team, role, team.server.url(role, team.database)

    def connect(self):
        return self.team.server.connect(self.role, self.team.database)

    def sql(self, statement, *values):
        """Plain SQL under this role. Returns the rows, or else how many were changed."""
        with self.connect() as db:
            cursor = db.execute(statement, values or None)
            return cursor.fetchall() if cursor.description else cursor.rowcount


class Team:
    def __init__(self, server, folder):
        self.server, self.folder = server, folder
        self.upstream = make_repo(folder / "upstream")
        self.database = server.add_database("keeper")
        self.owner = Member(self, "keeper")
        self.owner.init_hub(self.owner.url)

    def member(self, role, granted=True):
        made = Member(self, role)
        if granted:
            self.owner.grant_hub(role)
        made.join_hub(made.url)
        return made
