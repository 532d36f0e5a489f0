// The memory that an event manager and its modules share, which nothing protects.
#pragma once

#define REQUEST_AT 0x3200
#define REQUEST_SIZE 512
#define REPLY_AT 0x3400
#define REPLY_SIZE 1024

#define ROUTES 8
#define PARCELS_SIZE 512
