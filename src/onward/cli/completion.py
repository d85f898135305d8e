import click
from click import shell_completion


@click.command()
@click.argument("shell", type=click.Choice(["bash", "zsh", "fish"], case_sensitive=False))
def completion(shell: str) -> None:
    """Print the script that makes Tab complete Onward's commands.

    For bash, add `eval "$(onward completion bash)"` to ~/.bashrc, and likewise for zsh. For fish,
    save it as ~/.config/fish/completions/onward.fish.
    """
    script = shell_completion.get_completion_class(shell)
    assert script
    root = click.get_current_context().find_root().command
    click.echo(script(root, {}, "onward", "_ONWARD_COMPLETE").source())
