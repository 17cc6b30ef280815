"""Phrases for why an operator's action does not apply to a record."""

from gisrelay.domain.catalogue.text import Phrase


class ActionPhrase(Phrase):
    """The causes of an `ActionError`. Each is said of one record."""

    NOT_TO_RETRY = (
        "it is {status}; retry is for rejected, cancelled, unknown or parked",
        "её статус — {status}; повторить можно отклонённую, отменённую, неизвестную или отложенную",
    )
    NOT_TO_CANCEL = (
        "it is {status}; cancel is for pending or rejected",
        "её статус — {status}; отменить можно ожидающую отправки или отклонённую",
    )
    NOT_TO_REPAIR = (
        "it is {status}; repair is for a record that has drifted",
        "её статус — {status}; восстановить можно только запись, изменённую в ГИС",
    )
    NOT_TO_ERASE = (
        "it is {status}; only a settled record can be erased",
        "её статус — {status}; стереть можно только запись с окончательным итогом",
    )
    NOT_UNKNOWN = (
        "it is {status}; {action} is for unknown",
        "её статус — {status}; {action} применимо только к записи с неизвестным итогом",
    )
    ERASED = "it has been erased", "запись стёрта"
    DAMAGED = (
        "its stored content is damaged; submit it again",
        "сохранённые сведения повреждены; подайте запись снова",
    )
    UNSENDABLE = "it cannot be sent: {cause}", "её нельзя отправить: {cause}"
    IN_A_MESSAGE = (
        "it is in a message that GIS may have, and cannot be called back",
        "она в сообщении, которое могло дойти до ГИС, и отозвать её нельзя",
    )
    RESTORED = (
        "the log was restored from a backup, so it may have been sent",
        "журнал восстановлен из резервной копии, поэтому она могла быть отправлена",
    )
    LATER_THAN_LOG = (
        "GIS may hold a later version than the log does; submit it again",
        "в ГИС может быть более поздняя версия, чем в журнале; подайте запись снова",
    )
    LATER_THAN_ACCEPTED = (
        "GIS may hold a later version than the accepted one; submit it again",
        "в ГИС может быть более поздняя версия, чем принятая; подайте запись снова",
    )
    PAUSE_OF_A_RESTORE = (
        "this pause follows a restore, so only your administrator's `gisrelay resume` ends it",
        "эта пауза связана с восстановлением базы, и снимает её администратор: `gisrelay resume`",
    )
    NO_DRIFT = "GIS has not been seen to show it otherwise", "расхождений с ГИС не замечено"

    NO_QUESTION = (
        "it is {status}, and asks no question",
        "её статус — {status}, и ответа она не ждёт",
    )
    OTHER_ANSWER = (
        "its question is answered by {fitting}, not {said}",
        "на её вопрос подходит ответ {fitting}, а не {said}",
    )
    NOT_A_LOOKALIKE = (
        "{gis_id} is not among its lookalikes: {rows}",
        "{gis_id} нет среди похожих записей: {rows}",
    )
    SEVERAL_LOOKALIKES = (
        "it has several lookalikes; name one by its id: {rows}",
        "похожих записей несколько; укажите идентификатор одной из них: {rows}",
    )
    LOOKALIKE_TAKEN = (
        "its lookalike belongs to another record now; `retry` it, or say new",
        "похожая запись ГИС уже связана с другой; посмотрите снова или ответьте, что эта новая",
    )

    ID_NEEDED = (
        "it would be new in GIS, so the id that GIS gave it is needed",
        "в ГИС она новая, поэтому нужен идентификатор, который ей дала ГИС",
    )
    NO_ID = (
        "GIS gives such a record no id, so leave that out",
        "таким записям ГИС не даёт идентификатора, поэтому не указывайте его",
    )
    MALFORMED_ID = (
        "{gis_id} is not like the ids that GIS gives such a record",
        "{gis_id} не похож на идентификаторы, которые ГИС даёт таким записям",
    )
    OTHER_ID = (
        "GIS holds this record as {known}, not as {gis_id}; leave the id out",
        "в ГИС у этой записи идентификатор {known}, а не {gis_id}; не указывайте его",
    )
    ID_TAKEN = (
        "{gis_id} already belongs to the record with key {key}",
        "идентификатор {gis_id} уже принадлежит записи с ключом {key}",
    )
    DAMAGED_LOG = (
        "its events in the log are damaged; run `audit verify`",
        "её события в журнале повреждены; выполните `audit verify`",
    )


class AnswerPhrase(Phrase):
    """Why an answer to a debt request is refused."""

    NO_DEBTOR = (
        "an answer that there is a debt must name a debtor",
        "в ответе о наличии задолженности нужно указать должника",
    )
    ONLY_WITH_A_DEBT = (
        "GIS takes debtors and files only with an answer that there is a debt",
        "должников и файлы ГИС принимает только с ответом «задолженность есть»",
    )
    ANSWERED_ALREADY = "this request has been answered already", "на этот запрос уже дан ответ"
    ANSWERED_ELSEWHERE = (
        "GIS has another answer to this request, so this one was not sent; see it in the portal",
        "в ГИС уже есть другой ответ на этот запрос, поэтому этот не отправлен; см. личный кабинет",
    )
    NO_NAME = (
        "debtor {number} needs a surname and a first name",
        "у должника № {number} нужны фамилия и имя",
    )
    BAD_SNILS = (
        "the SNILS of debtor {number} must have 11 digits",
        "в СНИЛС должника № {number} должно быть 11 цифр",
    )
    BAD_EXECUTOR = (
        "the employee's id must be a GUID of 36 characters",
        "идентификатор сотрудника — это GUID из 36 знаков",
    )
    INCOMPLETE = (
        "say whether there is a debt, and who answers",
        "укажите, есть ли задолженность и кто отвечает",
    )
    EMPTY_FILE = "the file {name} is empty", "файл {name} пуст"
    FILES_TOO_LARGE = (
        "the files have more than {most} MB in all",
        "файлы вместе больше {most} МБ",
    )
    CANNOT_CHECK = (
        "the console cannot check an answer; tell your administrator ({cause})",
        "консоль не может проверить ответ; сообщите администратору ({cause})",
    )


class FormPhrase(Phrase):
    """Why one of the console's forms is refused."""

    NO_NAME_OR_REASON = "give your name and a reason", "укажите своё имя и причину"
    NOT_CHOSEN = (
        "choose an organisation and a kind of data",
        "выберите организацию и вид сведений",
    )
    OTHER_ORGS_HOUSE = (
        "that house is not known as one of this organisation's",
        "этого дома нет среди домов выбранной организации",
    )
