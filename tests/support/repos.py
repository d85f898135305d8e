import subprocess
from pathlib import Path


def git(folder, *arguments):
    identity = ["-c", "user.name=Test", "-c", "user.email=test@example.com"]
    command = ["git", *identity, *map(str, arguments)]
    done = subprocess.run(command, cwd=folder, capture_output=True, encoding="utf-8", check=True)
    return done.stdout.strip()


def commit(folder, files, message="Change"):
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text, encoding="utf-8")
    git(folder, "add", "--all")
    git(folder, "commit", "-m", message)
    return git(folder, "rev-parse", "HEAD")


def make_repo(folder, remote=None):
    folder = Path(folder)
    folder.mkdir(parents=True)
    git(folder, "init", "--initial-branch=main")
    if remote:
        git(folder, "remote", "add", "origin", remote)
    commit(folder, {"README.md": f"{folder}\n"}, "Start")
    return folder
