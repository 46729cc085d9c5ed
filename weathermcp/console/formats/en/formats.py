DATETIME_FORMAT = "Y-m-d H:i:s"
DATE_INPUT_FORMATS = ["%Y-%m-%d"]  # Django would take 03/04/2027 for the 4th of March.
