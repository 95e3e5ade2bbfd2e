"""The forms of a host, its banners and its logs."""

from typing import Any

from django import forms

from personalization.frame.banners import MAX_IMAGE_BYTES, save_banner
from personalization.frame.hosts import SETTINGS
from personalization.frame.models import Banner, Host

_FIRST_ACCENT = "#0b6b61"


class LinesField(forms.Field):
    def __init__(self, help_text: str) -> None:
        super().__init__(required=False, help_text=help_text, widget=forms.Textarea({"rows": 3}))

    def to_python(self, value: Any) -> list[str]:
        return [line.strip() for line in (value or "").splitlines() if line.strip()]

    def prepare_value(self, value: Any) -> Any:
        return "\n".join(value) if isinstance(value, list) else value


class NewHostForm(forms.Form):
    url = forms.CharField(
        label="Your site's start page",
        widget=forms.TextInput({"placeholder": "https://example.org/", "inputmode": "url"}),
    )


class HostForm(forms.ModelForm):  # type: ignore[type-arg]
    pinned = LinesField("Offered first. One address or path a line.")
    excluded = LinesField("Never offered or found. One page or folder a line; * is any text.")
    origins = LinesField("Other addresses that serve this site, such as a staging copy.")
    hold_back = forms.IntegerField(
        required=False,
        min_value=0,
        max_value=100,
        label="Visits to hold back, in per cent",
        help_text="They get popular links, so that the Gain tab can compare. 0 is off.",
    )
    hosts_accent = forms.BooleanField(required=False, label="Use the colour of the page's links")

    class Meta:
        model = Host
        fields = SETTINGS
        labels = {"banner_memory": "Banners between repeats"}
        widgets = {"accent": forms.ColorInput}
        help_texts = {"accent": ""}

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        # A colour picker cannot be left empty.
        self.initial["hosts_accent"] = not self.instance.accent
        self.initial["accent"] = self.instance.accent or _FIRST_ACCENT

    def clean_hold_back(self) -> int:
        return self.cleaned_data["hold_back"] or 0

    def clean(self) -> dict[str, Any] | None:
        if self.cleaned_data.pop("hosts_accent"):
            self.cleaned_data["accent"] = ""
        return super().clean()


class BannerForm(forms.ModelForm):  # type: ignore[type-arg]
    picture = forms.FileField(required=False, widget=forms.FileInput({"accept": "image/*"}))
    no_picture = forms.BooleanField(required=False, label="Remove the present picture")

    class Meta:
        model = Banner
        fields = ["title", "target_url", "exposures", "starts_at", "ends_at"]
        widgets = {
            name: forms.DateTimeInput({"type": "datetime-local"}, "%Y-%m-%dT%H:%M")
            for name in ("starts_at", "ends_at")
        }

    def store(self) -> None:
        fields = dict(self.cleaned_data)
        upload, cleared = fields.pop("picture"), fields.pop("no_picture")
        image = upload.read(MAX_IMAGE_BYTES + 1) if upload else b"" if cleared else None
        save_banner(self.instance, image, **fields)


class LogForm(forms.Form):
    log = forms.FileField(
        label="Access log",
        help_text="Common or Combined format, plain or gzipped. No address in it is kept.",
    )
