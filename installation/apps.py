from django.apps import AppConfig
from django.db.models.signals import post_migrate

from installation import append_only


class InstallationConfig(AppConfig):
    name = "installation"

    def ready(self) -> None:
        post_migrate.connect(append_only.install, sender=self)
