"""The console's words for pausing and resuming, and for the handlers that have failed."""

from gisrelay.domain.catalogue.text import Entries, PhraseTable

_ENTRIES: Entries = {
    "pausing": {
        "begin": ("Pause delivery", "Приостановить отправку"),
        "effect": (
            (
                "Nothing of what you choose is sent until someone resumes it. Records can still be "
                "submitted, and wait. Their deadlines do not move."
            ),
            (
                "Выбранные сведения не будут отправляться, пока отправку не возобновят. Подавать "
                "их можно: они подождут в очереди. Сроки передачи не сдвигаются."
            ),
        ),
        "all_houses": ("All houses", "Все дома"),
        "none": ("Nothing is paused.", "Пауз нет."),
        "end": ("Resume", "Возобновить"),
        "end_effect": (
            (
                "Only this pause ends. What it held back will be sent, unless another pause holds "
                "it too."
            ),
            (
                "Будет снята только эта пауза. Всё, что она задерживала, уйдёт в ГИС, если нет "
                "другой паузы."
            ),
        ),
        "may_return": (
            "gisrelay began this pause itself. If its cause is still there, it will begin again.",
            "Эту паузу программа поставила сама. Если причина не устранена, пауза появится снова.",
        ),
        "done": {
            "pause": {
                "yes": ("The pause was put in place.", "Пауза поставлена."),
                "no": ("That work was paused already.", "Такая пауза уже стояла."),
            },
            "resume": {
                "yes": ("The pause was ended.", "Пауза снята."),
                "no": ("That pause had ended already.", "Эта пауза уже была снята."),
            },
        },
    },
    "handlers": {
        "title": ("Outcomes that your program did not take", "Итоги, не принятые вашей программой"),
        "what": (
            (
                "gisrelay tells your accounting program what became of each record, and these it "
                "kept failing to take. Pass the error on to whoever maintains it, and retry once "
                "that is mended."
            ),
            (
                "gisrelay сообщает вашей учётной программе, что стало с каждой записью. Эти итоги "
                "она не смогла принять. Передайте ошибку тем, кто её сопровождает, и повторите "
                "после исправления."
            ),
        ),
        "none": ("Your program has failed on no outcome.", "Непринятых итогов нет."),
        "see_all": ("See the errors, and retry", "Посмотреть ошибки и повторить"),
        "handler": ("Handler “{name}”", "Обработчик «{name}»"),
        "error": ("Error", "Ошибка"),
        "traceback": ("Details for a programmer", "Подробности для программиста"),
        "retry": ("Retry", "Повторить"),
        "retry_all": ("Retry all", "Повторить все"),
        "effect": (
            "Your program will be told this outcome again.",
            "Этот итог будет снова передан вашей программе.",
        ),
        "effect_on_all": (
            "Your program will be told again every outcome that this handler has failed on.",
            "Вашей программе будут снова переданы все итоги, которые не принял этот обработчик.",
        ),
        "not_to_gis": ("Nothing is sent to GIS.", "В ГИС ничего не отправляется."),
        "done": (
            "Queued again: {count}. Any that fail again will return to this list.",
            "Снова поставлено в очередь: {count}. При новом сбое они вернутся в этот список.",
        ),
        "none_done": ("These had been retried already.", "Эти итоги уже поставлены в очередь."),
    },
}

CONSOLE_PAUSING = PhraseTable("console", _ENTRIES)
