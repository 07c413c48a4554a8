"""Opens reports in Chromium. A report allows no script, so a page that frames it takes the measurements."""

import html
import json
import re
import shutil
import subprocess

from tests.support import needs

FRAMING = """%s<script>
onload = async () => {
  const measure = async page => { %s }, frames = [...document.querySelectorAll('iframe')];
  document.title = JSON.stringify(await Promise.all(frames.map(frame => measure(frame.contentDocument))));
};
</script>"""


def in_browser(folder, screens, script):
    """What `script` returns for each file, width and height. It is the body of an async function of `page`."""
    needs(shutil.which("chromium"), "chromium")
    frames = "".join(
        f'<iframe src="{file.as_uri()}" width="{width}" height="{height}"></iframe>'
        for file, width, height in screens
    )
    (folder / "frames.html").write_text(FRAMING % (frames, script))
    options = ["--headless", "--no-sandbox", "--allow-file-access-from-files", "--virtual-time-budget=5000"]
    command = [
        "chromium",
        *options,
        f"--user-data-dir={folder}/profile",
        "--dump-dom",
        folder / "frames.html",
    ]
    page = subprocess.run(command, capture_output=True, text=True, timeout=120).stdout
    return json.loads(html.unescape(re.search("<title>(.*)</title>", page)[1]))
