/* attributes.h: what the attributes of namespaces, tables and families mean.
 *
 * Some set the schema. Tuning hints are checked, kept and otherwise ignored, and unknown keys are the user's
 * own metadata. One that promises behaviour that Basalt lacks gives BASALT_UNSUPPORTED, and a bad value
 * BASALT_INVALID. Descriptors must be in order, as their copies are. */
#ifndef BASALT_SERVER_CATALOG_ATTRIBUTES_H
#define BASALT_SERVER_CATALOG_ATTRIBUTES_H

#include "server/catalog/descriptor.h"
#include "server/region/schema.h"

enum {
    ATTRIBUTES_MAX_COUNT = 1000, /* In one list. */
    ATTRIBUTE_KEY_MAX_BYTES = 1024,
    ATTRIBUTE_VALUE_MAX_BYTES = 65536,
};

/* The attributes that every family shows, at their default values. */
attribute_list attributes_family_defaults(basalt_arena *arena);

basalt_status attributes_check_namespace(const namespace_descriptor *space, basalt_error *err);

/* Checks every attribute of the table and its families, and gives a schema with one reference.
 * Its indexes have no ids yet.
 *
 * A descriptor that `is_accepted` passed the rules of the Basalt that stored it, and must open under stricter
 * ones. Only what sets the schema is read then, and a value that means nothing stays the metadata it was. */
basalt_status attributes_to_schema(const table_descriptor *table, bool is_accepted, table_schema **out,
                                   basalt_error *err);

#endif
