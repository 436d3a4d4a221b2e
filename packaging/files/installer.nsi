; A per-user install, which needs no administrator. build.py defines VERSION, APP, ICON and OUT.
; The user's settings and data are in $LOCALAPPDATA\emberwatch, which nothing here touches.

; Debian's NSIS can make a 64-bit installer, which is the only kind that its wine64 runs.
!if /FileExists "${NSISDIR}/Stubs/lzma_solid-amd64-unicode"
  Target amd64-unicode
!else
  Unicode true
!endif
SetCompressor /SOLID lzma
RequestExecutionLevel user
ManifestDPIAware true
AllowSkipFiles off

Name "Emberwatch"
OutFile "${OUT}"
InstallDir "$LOCALAPPDATA\Programs\Emberwatch"
BrandingText "Emberwatch ${VERSION}"

!include "LogicLib.nsh"
!include "MUI2.nsh"
!include "x64.nsh"

!define UNINSTALL_KEY "Software\Microsoft\Windows\CurrentVersion\Uninstall\Emberwatch"
!define MENU "$SMPROGRAMS\Emberwatch"
!define COMMAND "$INSTDIR\emberwatch.exe"
!define LAUNCHER "$INSTDIR\emberwatch-desktop.exe"

!define MUI_ICON "${ICON}"
!define MUI_UNICON "${ICON}"
!define MUI_WELCOMEPAGE_TEXT "Emberwatch watches folders and cameras for fire and smoke. It needs \
no network.$\r$\n$\r$\nIt is installed for you alone. The settings and data of an earlier \
version are kept."
!define MUI_FINISHPAGE_RUN "${LAUNCHER}"
!define MUI_FINISHPAGE_RUN_TEXT "Open Emberwatch"
!insertmacro MUI_PAGE_WELCOME
!insertmacro MUI_PAGE_INSTFILES
!insertmacro MUI_PAGE_FINISH
!insertmacro MUI_UNPAGE_CONFIRM
!insertmacro MUI_UNPAGE_INSTFILES
!insertmacro MUI_LANGUAGE "English"

; What `emberwatch stop --json` printed.
Var Stopped

; A running program cannot be opened for writing. Nothing is removed until it can.
!macro WaitUntilFree PROGRAM
  StrCpy $1 0
  ${DoWhile} ${FileExists} "${PROGRAM}"
    ClearErrors
    FileOpen $0 "${PROGRAM}" a
    ${IfNot} ${Errors}
      FileClose $0
      ${Break}
    ${EndIf}
    IntOp $1 $1 + 1
    ${If} $1 > 60
      Abort "Emberwatch is still in use. Close it and try again."
    ${EndIf}
    Sleep 500
  ${Loop}
!macroend

!macro StopAndRemoveApp
  ${If} ${FileExists} "${COMMAND}"
    nsExec::ExecToStack '"${COMMAND}" stop --json'
    Pop $0
    Pop $Stopped
    !insertmacro WaitUntilFree "${COMMAND}"
    !insertmacro WaitUntilFree "${LAUNCHER}"
    RMDir /r "$INSTDIR\_internal"
    RMDir /r "$INSTDIR\docs"
  ${EndIf}
!macroend

Function .onInit
  ${IfNot} ${RunningX64}
    MessageBox MB_ICONSTOP "Emberwatch needs 64-bit Windows." /SD IDOK
    Abort
  ${EndIf}
FunctionEnd

Section
  !insertmacro StopAndRemoveApp
  SetOutPath "$INSTDIR"
  File /r "${APP}\*"
  WriteUninstaller "$INSTDIR\uninstall.exe"

  CreateDirectory "${MENU}"
  CreateShortcut "${MENU}\Emberwatch.lnk" "${LAUNCHER}"
  CreateShortcut "${MENU}\Stop Emberwatch.lnk" "${LAUNCHER}" "stop"
  SetOutPath "$PROFILE"
  CreateShortcut "${MENU}\Emberwatch command prompt.lnk" "$SYSDIR\cmd.exe" \
    '/k set "PATH=$INSTDIR;%PATH%"'

  WriteRegStr HKCU "${UNINSTALL_KEY}" "DisplayName" "Emberwatch"
  WriteRegStr HKCU "${UNINSTALL_KEY}" "DisplayVersion" "${VERSION}"
  WriteRegStr HKCU "${UNINSTALL_KEY}" "DisplayIcon" "${LAUNCHER}"
  WriteRegStr HKCU "${UNINSTALL_KEY}" "UninstallString" '"$INSTDIR\uninstall.exe"'
  WriteRegDWORD HKCU "${UNINSTALL_KEY}" "NoModify" 1
  WriteRegDWORD HKCU "${UNINSTALL_KEY}" "NoRepair" 1

  ; An upgrade must not end the watch.
  StrCpy $0 $Stopped 17
  ${If} $0 == '{"stopped": true}'
    Exec '"${LAUNCHER}" start --no-browser'
  ${EndIf}
SectionEnd

Section "Uninstall"
  nsExec::Exec '"${COMMAND}" autostart off'
  Pop $0
  !insertmacro StopAndRemoveApp
  Delete "${COMMAND}"
  Delete "${LAUNCHER}"
  Delete "$INSTDIR\LICENSE.txt"
  Delete "$INSTDIR\THIRD-PARTY-NOTICES.txt"
  Delete "$INSTDIR\uninstall.exe"
  RMDir "$INSTDIR"
  RMDir /r "${MENU}"
  DeleteRegKey HKCU "${UNINSTALL_KEY}"
  ; Where the notification library registered the app's name.
  DeleteRegKey HKCU "Software\Classes\AppUserModelId\Emberwatch"
SectionEnd
