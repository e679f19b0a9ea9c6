"""Who is looking at this page, and the way in through OIDC."""

from __future__ import annotations

import streamlit as st
from streamlit.runtime.scriptrunner import get_script_run_ctx

from methodlab.backend.sharing import Role, Sharing

from . import passwords
from .feedback import escape


def role() -> Role | None:
    found: Role | None = "owner"
    if (sharing := Sharing.configured()).passwords:
        found = passwords.role(st.context.cookies)
    elif sharing.by_oidc:
        trusted = st.user.get("is_logged_in") and st.user.get("email_verified", True) in (True, "true")
        found = (
            sharing.role_of_address(str(address)) if trusted and (address := st.user.get("email")) else None
        )
    return "viewer" if found and sharing.read_only else found


def is_viewer() -> bool:
    """Asked at each write, since a widget's callback runs before the page does."""
    return get_script_run_ctx(suppress_warning=True) is not None and role() != "owner"


def sign_in() -> None:
    """All that someone with no role sees."""
    st.title("Methodlab", anchor=False)
    if not Sharing.configured().by_oidc:
        st.info("Your sign-in has ended. Reload the page.")
    elif st.user.get("is_logged_in"):
        st.error(
            f"{escape(st.user.get('email') or 'An account with no address')} has no access. Ask the owner."
        )
        st.button("Sign out", on_click=st.logout)
    else:
        st.button("Sign in", type="primary", on_click=st.login)
