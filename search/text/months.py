"""Month names in common languages, folded."""

from search.text.folding import fold

_NAMES = """
january januar jänner janvier enero gennaio janeiro januari ocak styczeń stycznia ledna
    январь января січня | jan janv ene gen янв
february februar février febrero febbraio fevereiro februari şubat luty lutego února
    февраль февраля лютого | feb febr févr fév фев февр
march märz maerz mars marzo março maart marts mart marzec marca března
    март марта березня | mar mär mrz mrt мар
april avril abril aprile nisan kwiecień kwietnia dubna
    апрель апреля квітня | apr avr abr апр
may mai mayo maggio maio mei maj mayıs maja května
    май мая травня | mag
june juni juin junio giugno junho haziran czerwiec czerwca června
    июнь июня червня | jun giu июн
july juli juillet julio luglio julho temmuz lipiec lipca července
    июль июля липня | jul juil lug июл
august août agosto augustus augusti ağustos sierpień sierpnia srpna
    август августа серпня | aug ago авг
september septembre septiembre setiembre settembre setembro eylül wrzesień września září
    сентябрь сентября вересня | sep sept set сен сент
october oktober octobre octubre ottobre outubro ekim październik października října
    октябрь октября жовтня | oct okt ott out окт
november novembre noviembre novembro kasım listopad listopada listopadu
    ноябрь ноября листопада | nov ноя нояб
december dezember décembre diciembre dicembre dezembro desember aralık grudzień grudnia prosince
    декабрь декабря грудня | dec dez dic дек
"""
_ROWS = [
    row.split("|") for row in fold(_NAMES.strip().replace("\n ", "").replace("\n", ";")).split(";")
]

SHORT_MONTHS = {name: month for month, row in enumerate(_ROWS, 1) for name in row[1].split()}
MONTHS = {name: month for month, row in enumerate(_ROWS, 1) for name in row[0].split()}
MONTHS |= SHORT_MONTHS
