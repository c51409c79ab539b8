"""Write results so that nothing is lost: not a person's files, nor an earlier run's results."""

from railsense.output.files import as_text, check_target, staged_file
from railsense.output.folders import staged_folder, staged_revision
from railsense.output.ledger import whole_folder
from railsense.output.stage import check_folder, explained

__all__ = [
    "as_text",
    "check_folder",
    "check_target",
    "explained",
    "staged_file",
    "staged_folder",
    "staged_revision",
    "whole_folder",
]
