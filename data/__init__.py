"""The gazetteer's builder and its inputs. None of this ships in the wheel.

tools/weather/gazetteer/NOTICE gives the sources and licences of the data files.
"""
