"""What a runner's supervisors need for every run: the folder, the environment and the secrets to mask."""

from ..masking import find_secrets, passwords_in
from ..session import Session
from ..store import files
from ..supervisor.protocol import Setup


class RunSetup:
    def __init__(self, session: Session) -> None:
        self._session = session
        self._digest = files.digest(session.db)
        self.current = self._build()
        for line in session.installation.unreadable_dotenv_lines:
            session.warn(f".env:{line}: this line was ignored; write NAME=value, and close any quotes")

    def refresh(self) -> None:
        """Another runner may have synced a file that names more secrets."""
        if (digest := files.digest(self._session.db)) != self._digest:
            self.current = self._build()
            self._digest = digest

    def _build(self) -> Setup:
        session, settings = self._session, files.settings(self._session.db)
        installation = session.installation
        secrets = find_secrets(installation.variables, settings.secrets, settings.private_urls)
        # A value in .env stays secret when the environment overrides it.
        secrets |= find_secrets(installation.dotenv, settings.secrets) | passwords_in(installation.db)
        return {
            "folder": session.folder,
            "variables": installation.variables,
            "secrets": sorted(secrets),
            "secret_names": list(settings.secrets),
            "skew": session.clock.skew,
        }
