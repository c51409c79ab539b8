from . import estimators as estimators
from . import features as features
from .api.compare import compare as compare
from .api.features import feature_table as feature_table
from .api.inspect import inspect as inspect
from .api.model import Model as Model
from .api.model import load as load
from .api.read import read as read
from .api.scan import Batch as Batch
from .api.scan import scan as scan
from .api.simulate import simulate as simulate
from .api.study import Study as Study
from .api.study import study as study
from .api.train import evaluate as evaluate
from .api.train import train as train
from .api.watch import watch as watch
from .errors import RailsenseError as RailsenseError
from .errors import RailsenseWarning as RailsenseWarning
from .learning.evaluation import Evaluation as Evaluation
from .recording.recording import Channel as Channel
from .recording.recording import Recording as Recording
from .scanning.compare import Comparison as Comparison
from .scanning.live.stream import Stream as Stream
from .scanning.results import Event as Event
from .scanning.results import Finding as Finding
from .scanning.results import Scan as Scan

__version__: str
