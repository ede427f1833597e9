"""What to look at after training: the answers worth checking, and how good the tagger is."""

from anyof.reports.assessment import Assessment, assess
from anyof.reports.curve import learning_curve
from anyof.reports.page import write_report
from anyof.reports.queue import review

__all__ = ["Assessment", "assess", "learning_curve", "review", "write_report"]
