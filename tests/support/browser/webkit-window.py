#!/usr/bin/python3
"""A WebKit window for WebKitWebDriver to drive. MiniBrowser is of no use here, since under a driver it is always private.

Its arguments are a folder for downloads and one for its storage. Without the second it is private.
"""

import sys

import gi

gi.require_versions({"Gtk": "3.0", "WebKit2": "4.1"})
from gi.repository import Gtk, WebKit2  # noqa: E402

downloads, *profile = sys.argv[1:]
if profile:
    storage = WebKit2.WebsiteDataManager(base_data_directory=profile[0], base_cache_directory=profile[0])
else:
    storage = WebKit2.WebsiteDataManager.new_ephemeral()
context = WebKit2.WebContext(website_data_manager=storage)
view = WebKit2.WebView(web_context=context, is_controlled_by_automation=True)
window = Gtk.Window(child=view, default_width=1200, default_height=900)


def on_started(_, session):
    session.set_application_info(WebKit2.ApplicationInfo.new())
    session.connect("create-web-view", lambda _: view)


def on_download(_, download):
    download.connect("decide-destination", lambda _, name: download.set_destination(f"file://{downloads}/{name}"))


context.connect("download-started", on_download)
context.set_automation_allowed(True)
context.connect("automation-started", on_started)
view.connect("close", Gtk.main_quit)
view.load_uri("about:blank")
window.show_all()
Gtk.main()
