"""The forms for a new channel and for a rule."""

from typing import Any

from django import forms

from aigents_lib.users import User
from personalization.alerts.channels import LONGEST_URL, check_template
from personalization.alerts.models import WEEKDAYS, Channel, Rule
from personalization.alerts.rules import FIELDS, UserRules, follow_default, set_rule, subject_for
from search.forms import errors_shown_on
from search.models import Tag, Topic

DEFAULT = "default"


class ChannelForm(forms.Form):
    address = forms.CharField(
        label="Email address or URL",
        max_length=LONGEST_URL,
        # Readable while it is typed, and never sent back in a page.
        widget=forms.PasswordInput({"type": "text", "autocomplete": "off", "spellcheck": "false"}),
        help_text="A URL is stored encrypted and is not shown again.",
    )
    name = forms.CharField(max_length=100, required=False, help_text="Optional.")


class TemplateForm(forms.Form):
    title_template = forms.CharField(
        label="Title",
        required=False,
        widget=forms.TextInput({"placeholder": "{{topic}}: {{headline}}"}),
        help_text="Filled from the first story. Leave it empty for the headline.",
    )
    body_template = forms.CharField(
        label="Body",
        required=False,
        widget=forms.Textarea({"rows": 6, "spellcheck": "false"}),
        help_text="Filled for each story. Leave it empty for the usual text.",
    )

    def __init__(self, channel: Channel, data: Any = None) -> None:
        self.channel = channel
        super().__init__(data, initial=channel.templates)

    def clean(self) -> None:
        for field, template in list(self.cleaned_data.items()):
            with errors_shown_on(self, field):
                self.cleaned_data[field] = check_template(self.channel, field, template)

    def save(self) -> None:
        self.channel.save_templates(self.cleaned_data)


def _clock_field(label: str) -> forms.TimeField:
    widget = forms.TimeInput({"type": "time"}, format="%H:%M")
    return forms.TimeField(label=label, required=False, widget=widget)


class RuleForm(forms.Form):
    mode = forms.ChoiceField(label="Send", choices=Rule.Mode.choices, widget=forms.RadioSelect)
    digest_hour = forms.TypedChoiceField(
        label="Digests at", coerce=int, choices=[(hour, f"{hour:02}:00") for hour in range(24)]
    )
    digest_weekday = forms.TypedChoiceField(
        label="Weekly on", coerce=int, choices=list(enumerate(WEEKDAYS))
    )
    quiet_from = _clock_field("Quiet from")
    quiet_until = _clock_field("Quiet until")
    least_relevance = forms.IntegerField(
        label="Least relevance, in percent",
        min_value=0,
        max_value=100,
        help_text="0 sends everything. It counts once you have checked a finding.",
    )
    amounts = forms.ChoiceField(
        label="When a price or an amount changes",
        choices=Rule.Amounts.choices,
        help_text="A new low is below all that was found for it before, in the same currency.",
    )
    least_fall = forms.IntegerField(
        label="Least fall, in percent",
        min_value=0,
        max_value=100,
        required=False,
        help_text="Above 0, rises and smaller falls are not sent.",
    )
    without_amount = forms.BooleanField(
        label="With only falls or lows, also send findings with no amount to compare",
        required=False,
        help_text="Such as a new item, a restock, changed text, or a price in another currency "
        "than before. What is not sent is still in the newsfeed.",
    )
    channels = forms.TypedMultipleChoiceField(
        label="Send to", coerce=int, required=False, widget=forms.CheckboxSelectMultiple
    )

    def __init__(self, user: User, owner: Topic | Tag | None, data: Any = None) -> None:
        self.user, self.owner = user, owner
        rules, subject = UserRules(user), subject_for(owner)
        rule, channels = rules.rule(subject), list(user.channels.order_by("pk"))
        initial = {name: getattr(rule, name) for name in FIELDS}
        initial["least_relevance"] = round(rule.least_relevance * 100)
        initial["channels"] = [each.pk for each in channels if each.pk not in rules.muted(subject)]
        if owner and rule is rules.rule(None):
            initial["mode"] = DEFAULT
        super().__init__(data, initial=initial)
        self._offer("channels", [(each.pk, f"{each.name} ({each.shown})") for each in channels])
        if owner:
            label = f"As the default: {rules.rule(None).get_mode_display().lower()}"
            self._offer("mode", [(DEFAULT, label), *Rule.Mode.choices])

    def _offer(self, name: str, choices: list[tuple[Any, str]]) -> None:
        field = self.fields[name]
        assert isinstance(field, forms.ChoiceField)
        field.choices = choices

    def save(self) -> None:
        fields = {name: self.cleaned_data[name] for name in FIELDS}
        if self.owner and fields["mode"] == DEFAULT:
            if set(self.changed_data) <= {"mode"} or "mode" in self.changed_data:
                follow_default(self.owner)
                return
            # Only a detail was changed: keep it, in a rule of its own.
            del fields["mode"]
        fields["least_relevance"] /= 100
        fields["least_fall"] = fields["least_fall"] or 0
        muted = self.user.channels.exclude(pk__in=self.cleaned_data["channels"])
        set_rule(self.user, self.owner, muted_channels=muted, **fields)
