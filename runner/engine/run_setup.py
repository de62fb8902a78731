"""What a runner's supervisors need for every run: the folder, the environment and the secrets to mask."""

from ..errors import ClaimError, UsageError
from ..masking import find_secrets, passwords_in
from ..session import Session
from ..store import files
from ..supervisor.protocol import Setup


class RunSetup:
    def __init__(self, session: Session) -> None:
        self._session = session
        self._digest = files.digest(session.db)
        self._secrets: set[str] = set()  # Earlier values stay masked, since a log may still have them.
        self.current = self._build()

    def refresh(self) -> None:
        """`.env` may have changed, and another runner may have synced a file that names more secrets."""
        digest = files.digest(self._session.db)
        try:
            if self._session.installation.reread_dotenv() or digest != self._digest:
                self._digest = None  # So that a failure is met again.
                self.current = self._build()
                self._digest = digest
        except UsageError as error:
            raise ClaimError(f"{error}; jobs that are due stay due") from None

    def _build(self) -> Setup:
        session, settings = self._session, files.settings(self._session.db)
        installation = session.installation
        for line in installation.unreadable_dotenv_lines:
            session.warn(f".env:{line}: this line was ignored; write NAME=value, and close any quotes")
        self._secrets |= find_secrets(installation.variables, settings.secrets, settings.private_urls)
        # A value in .env stays secret when the environment overrides it.
        self._secrets |= find_secrets(installation.dotenv, settings.secrets) | passwords_in(installation.db)
        return {
            "folder": session.folder,
            "variables": installation.variables,
            "secrets": sorted(self._secrets),
            "secret_names": list(settings.secrets),
            "skew": session.clock.skew,
        }
