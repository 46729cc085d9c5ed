"""The console, which is the Django admin site at /admin/, and the public pages.

`admin` has a module for each tab. The other modules are what the tabs share.
"""
