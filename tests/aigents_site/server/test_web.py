import subprocess
import sys


def test_loading_every_view_loads_no_http_client_and_no_numpy():
    code = (
        "import django, sys; django.setup(); import aigents_site.urls;"
        "assert not {'aiohttp', 'numpy'} & set(sys.modules)"
    )
    subprocess.run([sys.executable, "-c", code], check=True)
