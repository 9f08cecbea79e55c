from rest_framework.pagination import CursorPagination


class ByIdPagination(CursorPagination):
    """Pages by id, oldest first. A cursor costs the same on every page, and skips no row as more arrive."""

    ordering = "id"
    page_size = 50
    page_size_query_param = "page_size"
    max_page_size = 1000
