from . import estimators as estimators
from . import features as features
from .api.features import feature_table as feature_table
from .api.read import read as read
from .api.simulate import simulate as simulate
from .errors import RailsenseError as RailsenseError
from .errors import RailsenseWarning as RailsenseWarning
from .recording.recording import Channel as Channel
from .recording.recording import Recording as Recording

__version__: str
