/* registry.h: asks one of the addresses that the caller gave, a server's or ZooKeeper's, who holds a role. */
#ifndef BASALT_CLIENT_REGISTRY_H
#define BASALT_CLIENT_REGISTRY_H

#include "client/lib/call.h"

typedef enum {
    BASALT_ROLE_META,
    BASALT_ROLE_MASTER,
} basalt_role;

/* One attempt, with a short deadline. */
basalt_call *basalt_registry_ask(basalt_client *client, basalt_role role);

/* Waits, and sets the server of `region`. After a failure, the next question goes to the next address. */
basalt_status basalt_registry_answer(basalt_call *call, basalt_role role, basalt_region *region,
                                     basalt_error *err);

/* Succeeds if any address answers, even to say that it is still starting. */
basalt_status basalt_registry_probe(basalt_client *client, basalt_error *err);

#endif
