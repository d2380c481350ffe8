"""API tokens."""

from fastapi import APIRouter

from noisenap import tokens
from noisenap.api.context import CurrentAuthor, CurrentSite
from noisenap.api.paging import Page
from noisenap.tokens import IssuedToken, NewToken, Token

router = APIRouter(tags=["tokens"])


@router.get("/tokens")
def list_tokens(site: CurrentSite) -> Page[Token]:
    """All tokens, without their secrets."""
    with site.database.read() as db:
        return Page(items=tokens.list_tokens(db), next=None)


@router.post("/tokens", status_code=201)
def issue_token(new: NewToken, site: CurrentSite, author: CurrentAuthor) -> IssuedToken:
    """Make a token. Its secret is shown this once."""
    with site.database.write() as db:
        return tokens.issue_token(db, new, author)


@router.delete("/tokens/{name}", status_code=204)
def revoke_token(name: str, site: CurrentSite, author: CurrentAuthor) -> None:
    """Stop a token from working."""
    with site.database.write() as db:
        tokens.revoke_token(db, name, author)
