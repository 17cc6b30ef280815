"""The message catalogue: what gisrelay tells its users, in English and Russian, by area.

To add a message, add a line to its area, and call it where it is needed:

    TOO_LONG = "is longer than {most} characters", "длиннее {most} знаков"

    raise InvalidRecordError(Problem("key", CommonPhrase.TOO_LONG(most=200)))

An error of our own is stored with its code and values. If its phrase or a placeholder is renamed,
errors that are already stored show in English.

The console's words are the `console_*` modules. The hints for GIS's error codes stand beside the
codes' classes in `domain.error_table`, and an operation's label is part of its registration.

The catalogue is Python data because the domain needs its English, and reads no files.
"""

from gisrelay.domain.catalogue.actions import ActionPhrase, AnswerPhrase, FormPhrase
from gisrelay.domain.catalogue.alerts import AlertPhrase
from gisrelay.domain.catalogue.api import ApiPhrase
from gisrelay.domain.catalogue.bill_sheets import BillSheetPhrase
from gisrelay.domain.catalogue.common import CommonPhrase, joined
from gisrelay.domain.catalogue.console_actions import CONSOLE_ACTIONS
from gisrelay.domain.catalogue.console_board import CONSOLE_BOARD
from gisrelay.domain.catalogue.console_causes import CONSOLE_CAUSES
from gisrelay.domain.catalogue.console_comparing import CONSOLE_COMPARING
from gisrelay.domain.catalogue.console_events import CONSOLE_EVENTS
from gisrelay.domain.catalogue.console_files import CONSOLE_FILES
from gisrelay.domain.catalogue.console_incoming import CONSOLE_INCOMING
from gisrelay.domain.catalogue.console_pages import CONSOLE_PAGES
from gisrelay.domain.catalogue.console_pausing import CONSOLE_PAUSING
from gisrelay.domain.catalogue.console_records import CONSOLE_RECORDS
from gisrelay.domain.catalogue.delivery import DeliveryPhrase
from gisrelay.domain.catalogue.directory import DirectoryPhrase
from gisrelay.domain.catalogue.drift import DIFF_WORDS, DriftPhrase
from gisrelay.domain.catalogue.files import AttachmentPhrase, JsonPhrase
from gisrelay.domain.catalogue.housing_sheets import HousingPhrase
from gisrelay.domain.catalogue.http_api import HTTP_TITLES, HttpPhrase
from gisrelay.domain.catalogue.input_files import InputFilePhrase, for_a_form
from gisrelay.domain.catalogue.intake import IntakePhrase
from gisrelay.domain.catalogue.links import LinkPhrase
from gisrelay.domain.catalogue.matches import MatchPhrase
from gisrelay.domain.catalogue.pull import PullPhrase
from gisrelay.domain.catalogue.reader import CommandPhrase, ReaderPhrase
from gisrelay.domain.catalogue.reasons import CONSOLE_REASONS, ReasonPhrase
from gisrelay.domain.catalogue.recipes import RecipePhrase
from gisrelay.domain.catalogue.schemas import SchemaPhrase
from gisrelay.domain.catalogue.sheets import SheetPhrase
from gisrelay.domain.catalogue.storage import StoragePhrase
from gisrelay.domain.catalogue.stored_names import render_reason, with_names_worded
from gisrelay.domain.catalogue.supply import SupplyPhrase
from gisrelay.domain.catalogue.text import LANGUAGES, PHRASES, Language, Phrase, PhraseTable, Text
from gisrelay.domain.catalogue.timeliness import REPORT_WORDS, DeadlinePhrase
from gisrelay.domain.catalogue.workbooks import LimitPhrase, WorkbookPhrase

__all__ = [
    "CONSOLE_ACTIONS",
    "CONSOLE_BOARD",
    "CONSOLE_CAUSES",
    "CONSOLE_COMPARING",
    "CONSOLE_EVENTS",
    "CONSOLE_FILES",
    "CONSOLE_INCOMING",
    "CONSOLE_PAGES",
    "CONSOLE_PAUSING",
    "CONSOLE_REASONS",
    "CONSOLE_RECORDS",
    "DIFF_WORDS",
    "HTTP_TITLES",
    "LANGUAGES",
    "PHRASES",
    "REPORT_WORDS",
    "ActionPhrase",
    "AlertPhrase",
    "AnswerPhrase",
    "ApiPhrase",
    "AttachmentPhrase",
    "BillSheetPhrase",
    "CommandPhrase",
    "CommonPhrase",
    "DeadlinePhrase",
    "DeliveryPhrase",
    "DirectoryPhrase",
    "DriftPhrase",
    "FormPhrase",
    "HousingPhrase",
    "HttpPhrase",
    "InputFilePhrase",
    "IntakePhrase",
    "JsonPhrase",
    "Language",
    "LimitPhrase",
    "LinkPhrase",
    "MatchPhrase",
    "Phrase",
    "PhraseTable",
    "PullPhrase",
    "ReaderPhrase",
    "ReasonPhrase",
    "RecipePhrase",
    "SchemaPhrase",
    "SheetPhrase",
    "StoragePhrase",
    "SupplyPhrase",
    "Text",
    "WorkbookPhrase",
    "for_a_form",
    "joined",
    "render_reason",
    "with_names_worded",
]
