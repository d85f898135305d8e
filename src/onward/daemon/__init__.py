"""The one long-lived process, which reads logs, embeds and syncs unattended."""
