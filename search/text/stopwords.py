"""The commonest function words of each language, folded. They also tell the language."""

from search.text.folding import word_set

_LISTS = {
    "en": """a about above after again against all also am an and any are as at be because been
        before being below between both but by can could did do does doing down during each few
        for from further had has have having he her here hers him his how however i if in into is
        it its itself just may me might more most must my no nor not now of off on once only or
        other our ours out over own s same shall she should so some such t than that the their
        them then there these they this those through to too under until up upon very was we were
        what when where whether which while who whom whose why will with would you your""",
    "de": """aber als am auch auf aus bei bis das dass dem den der des die diese dieser doch durch
        ein eine einem einen einer eines er es für haben ich ihr im in ist kann mit nach nicht
        noch nur oder sein sich sie sind über um und vom von vor werden wie wir wird wurde zu zum
        zur""",
    "fr": """au aux avec ce ces cette d dans de des du elle en est et été il ils je l la le les leur
        mais ne nous ou par pas pour qu que qui sa se ses sont sur un une vous à""",
    "es": """al como con de del el en es esta este fue la las lo los más no o para pero por que se
        su sus también un una y ya""",
    "it": """al alla anche che con da dal degli dei del della delle di e gli il in la le lo ma nel
        nella non per più questo si sono su un una""",
    "pt": """ao aos as com como da das de do dos e em foi mais mas na nas não no nos o os para pela
        pelo por que são se seu sua um uma""",
    "nl": """aan als bij dat de deze die dit een en er het in is maar naar niet ook op te uit van
        voor worden wordt ze zijn""",
    "sv": """att av de det en ett från för har inte jag och om på som är""",
    "pl": """ale czy dla do i jak jest już na nie od oraz po przez się są w z za że""",
    "ru": """а бы был была были было в вы да для до его если есть же за и из или их к как ко мы на
        не но о об он она они от по при с со так также то у уже что это этот я""",
    "uk": """або але в від до з за і із на не та це що як які є""",
    "zh": """的 了 和 是 在 也 就 都 而 及 与 或 着 之 于 以 被 把 从 对 为 这 那 其 此 等 中 上 下
        我 你 他 她 它 们 个 一 不 有 将 并 但 吗 呢 吧 啊 所 由 到 地 得 这个 那个 这些 那些
        我们 你们 他们 可以 以及 因为 所以 如果 但是 或者 一个 没有 這 與 為 們 個 對 從 於
        如何 怎么 怎样 怎么样 什么 为什么 哪里 哪个 哪些 多少 是否
        怎麼 怎樣 什麼 為什麼 哪裡 哪個""",
    "ja": "の に は を た が で て と し れ さ も な い か",
}

STOP_WORDS = {language: word_set(words) for language, words in _LISTS.items()}
ALL_STOP_WORDS = frozenset[str]().union(*STOP_WORDS.values())
