-- The schema of the gazetteer. A `position` is a row's place in its source's order, which breaks
-- ties between places of one name. It also takes fewer bytes than a GeoNames id.

-- The cities come first, then the towns of 5,000 people or more, then the demo's other places.
CREATE TABLE place (
    position INTEGER PRIMARY KEY,
    id INTEGER NOT NULL UNIQUE,  -- GeoNames', or a made-up one for the demo's other places.
    name TEXT NOT NULL,
    key TEXT NOT NULL DEFAULT '',  -- Only cities have one.
    region TEXT NOT NULL,
    region_id INTEGER NOT NULL DEFAULT 0,
    county TEXT NOT NULL DEFAULT '',
    country TEXT NOT NULL,
    country_code TEXT NOT NULL,
    latitude REAL NOT NULL,
    longitude REAL NOT NULL,
    timezone TEXT NOT NULL,
    population INTEGER NOT NULL DEFAULT 0,
    is_district INTEGER NOT NULL DEFAULT 0,  -- Whether it lies in the middle of a far larger city.
    fame INTEGER NOT NULL DEFAULT 0,  -- How many names a city has, in all languages.
    -- Only the simulated geocoder reads these three.
    feature TEXT NOT NULL DEFAULT 'PPL',
    elevation NUMERIC,
    postcodes TEXT  -- A JSON list.
);

-- The builder adds `city`, a view of the first rows of `place`.

CREATE TABLE city_name (
    key TEXT,
    position INTEGER REFERENCES place,
    -- The key's length, or 0 for a name that is too obscure to suggest after a typo.
    typo_length INTEGER NOT NULL,
    PRIMARY KEY (key, position)
) WITHOUT ROWID;
CREATE INDEX city_name_for_typos ON city_name (typo_length, key) WHERE typo_length > 0;

-- What the simulated geocoder searches.
CREATE TABLE demo_name (
    name TEXT,  -- As `demo_key` folds it.
    position INTEGER REFERENCES place,
    -- Null for a name that is searched in every language. Otherwise the name as it is written, or
    -- '' where `demo_spelling` gives that, which saves megabytes.
    translation TEXT,
    PRIMARY KEY (name, position)
) WITHOUT ROWID;

-- The classes in tools/weather/gazetteer/records.py explain the columns of the tables below.

CREATE TABLE area (
    position INTEGER PRIMARY KEY,
    id INTEGER NOT NULL UNIQUE,
    level INTEGER NOT NULL,
    name TEXT NOT NULL,
    iso_code TEXT NOT NULL,
    country TEXT NOT NULL,
    country_code TEXT NOT NULL,
    region_id INTEGER NOT NULL,
    region_keys TEXT NOT NULL,
    population INTEGER NOT NULL,
    seat_id INTEGER REFERENCES place (id)
);

CREATE TABLE area_name (
    key TEXT,
    position INTEGER REFERENCES area,
    type INTEGER NOT NULL,
    PRIMARY KEY (key, position)
) WITHOUT ROWID;

CREATE TABLE subdivision (
    id INTEGER NOT NULL,
    geonames_code TEXT NOT NULL,
    iso_code TEXT NOT NULL,
    name TEXT NOT NULL,
    aliases TEXT NOT NULL  -- A JSON list.
);

CREATE TABLE airport (
    code TEXT NOT NULL UNIQUE,
    iata TEXT NOT NULL,
    metro TEXT NOT NULL,
    name TEXT NOT NULL,
    key TEXT NOT NULL,
    short_key TEXT NOT NULL,
    words TEXT NOT NULL,  -- Those of its name, city and IATA code, each between spaces.
    city TEXT NOT NULL,
    region TEXT NOT NULL,
    country TEXT NOT NULL,
    country_code TEXT NOT NULL,
    latitude REAL NOT NULL,
    longitude REAL NOT NULL,
    timezone TEXT NOT NULL,
    elevation_m INTEGER NOT NULL,
    size INTEGER NOT NULL
);
CREATE INDEX airport_by_iata ON airport (iata);
CREATE INDEX airport_by_metro ON airport (metro);
CREATE INDEX airport_by_key ON airport (key);
CREATE INDEX airport_by_short_key ON airport (short_key);
